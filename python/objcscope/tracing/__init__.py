"""`objc trace`: records what the runtime does, with breakpoints that continue by themselves."""

// Three hooks on one method: an exchange, a C function and a block. Each says when it runs.
#include "selftest.h"

#define RUNS(code) fact("runs\t" ADDRESS, address(code))

typedef void (*Plain)(id, SEL);
static IMP original, exchanged;
static Plain saved;
static unsigned long block_code;

@interface Screen : NSObject
@end

@implementation Screen
- (void)appear {
  RUNS(original);
}
@end

@implementation Screen (Stats)
- (void)stats_appear {
  RUNS(exchanged);
  [self stats_appear];
}
@end

static void watch(id self, SEL _cmd) {
  RUNS(watch);
  saved(self, _cmd);
}

int main(void) {
  Method method = class_getInstanceMethod([Screen class], @selector(appear));
  Method hook = class_getInstanceMethod([Screen class], @selector(stats_appear));
  original = method_getImplementation(method);
  exchanged = method_getImplementation(hook);
  method_exchangeImplementations(method, hook);
  saved = (Plain)method_setImplementation(method, (IMP)watch);
  const Plain captured = (Plain)method_getImplementation(method);
  id block = ^(id self) {
    RUNS(block_code);
    captured(self, @selector(appear));
  };
  block_code = ((unsigned long*)(__bridge void*)block)[2];
  method_setImplementation(method, imp_implementationWithBlock(block));
  [[Screen new] appear];
  stop_here("hooked");
  return 0;
}

// Two crashes. One thread dies of an unrecognized selector, and waits in the handler of uncaught
// exceptions, as a crash reporter does. The main thread then makes the runtime give up.
#include <pthread.h>
#include <unistd.h>

#include "selftest.h"

static volatile BOOL handled;

@interface Account : NSObject
@property NSString *owner;
@end

@implementation Account
@end

@interface Listener : NSObject
@end

@implementation Listener
- (void)dealloc {
  fact("dying\t" ADDRESS, address(self));
  crash_next("weak");
  __weak id observer = self;
  (void)observer;
}
@end

static void report(NSException *exception) {
  fact("exception\t%s\t%s", exception.name.UTF8String, exception.reason.UTF8String);
  stop_here("uncaught");
  handled = YES;
  for (;;) usleep(100000);
}

static void *misuse(void *unused) {
  Account *account = [Account new];
  account.owner = (id)[NSObject new];
  fact("receiver\t" ADDRESS, address(account.owner));
  fact("length\t%lu", (unsigned long)account.owner.length);
  return NULL;
}

int main(void) {
  NSSetUncaughtExceptionHandler(report);
  pthread_t thread;
  pthread_create(&thread, NULL, misuse, NULL);
  while (!handled) usleep(1000);
  (void)[Listener new];
  return 0;
}

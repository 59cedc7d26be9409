// A deadlock of @synchronized and +initialize, and objects that wait in autorelease pools.
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "selftest.h"

@interface Ledger : NSObject
@end

@interface Settings : NSObject
@end

@interface Receipt : NSObject
@end

static Ledger* ledger;
static atomic_int arrived;

static void awaitArrivals(int count) {
  while (arrived < count) usleep(1000);
}

@implementation Ledger
@end

@implementation Receipt
@end

@implementation Settings
+ (void)initialize {
  fact("lock Settings\tinitialize\t" ADDRESS "\t%s", address(self), __func__);
  fact("waiter Ledger\t%s", __func__);
  ++arrived;
  @synchronized(ledger) {
  }
}
@end

static void* useSettings(void* unused) {
  awaitArrivals(1);
  (void)[Settings new];
  return NULL;
}

static void* lockThenUseSettings(void* unused) {
  @synchronized(ledger) {
    fact("lock Ledger\tsynchronized\t" ADDRESS "\t%s", address(ledger), __func__);
    fact("waiter Settings\t%s", __func__);
    ++arrived;
    awaitArrivals(2);
    (void)[Settings new];
  }
  return NULL;
}

// It fills more than a page, and autoreleases one object several times.
static void fillPools(void) {
  int releases = 0;
  @autoreleasepool {
    for (; releases < 2100; ++releases) {
      __attribute__((unused)) __autoreleasing id receipt = [Receipt new];
    }
    @autoreleasepool {
      id same = [Receipt new];
      for (int i = 0; i < 5; ++i, ++releases) {
        __attribute__((unused)) __autoreleasing id again = same;
      }
      fact("pooled\t%d\t%d", releases, releases - 4);
      stop_here("pooled");
    }
  }
}

int main(void) {
  fillPools();
  ledger = [Ledger new];
  pthread_t thread;
  pthread_create(&thread, NULL, lockThenUseSettings, NULL);
  pthread_create(&thread, NULL, useSettings, NULL);
  awaitArrivals(2);
  usleep(500 * 1000);  // No public interface tells when a thread has started to wait.
  stop_for_good("deadlocked");
}

// One thing of each kind that a trace records, each of which says when it happens.
#include "selftest.h"

@interface Screen : NSObject
@end

@interface Home : Screen
@end

@implementation Screen
+ (void)initialize {
  fact("initialized\t%s", class_getName(self));
}
+ (void)open {
}
- (void)appear {
}
- (void)counted_appear {
}
@end

@implementation Home
+ (void)load {
  fact("loaded\t%s", __func__);
}
@end

// The linker cannot merge a category into a class from another image.
@implementation NSObject (Traced)
+ (void)load {
  fact("loaded\t%s", __func__);
}
- (void)objcscope_traced {
}
@end

__attribute__((constructor)) static void construct(void) { fact("loaded\t%s", __func__); }

static char key;

int main(void) {
  [Home open];
  fact("send\t+[Home open]");

  Method appear = class_getInstanceMethod([Screen class], @selector(appear));
  for (int i = 0; i < 2; i++) {
    IMP old = method_getImplementation(appear);
    method_exchangeImplementations(
        appear, class_getInstanceMethod([Screen class], @selector(counted_appear)));
    fact("exchanged\t" ADDRESS "\t" ADDRESS, address(old),
         address(method_getImplementation(appear)));
  }

  Home* home = [Home new];
  Screen* value = [Screen new];
  objc_setAssociatedObject(home, &key, value, OBJC_ASSOCIATION_RETAIN);
  fact("associated\t" ADDRESS "\t" ADDRESS "\t" ADDRESS, address(home), address(&key),
       address(value));
  if ([home respondsToSelector:@selector(objcscope_traced)]) fact("attached\tNSObject(Traced)");
  stop_here("done");
  return 0;
}

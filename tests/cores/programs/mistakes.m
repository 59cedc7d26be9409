// A category that hides an inherited method, a class that libOther has too, and a retain cycle.
#include "../../../fixtures/programs/fixture.h"

@interface Other : NSObject
@end

@implementation Other
@end

@interface Animal : NSObject
@end

@implementation Animal
- (const char *)sound {
  return __func__;
}
@end

@interface Dog : Animal
@end

@implementation Dog
@end

@implementation Dog (Loud)
- (const char *)sound {
  return __func__;
}
@end

static char key;

int main(void) {
  checkpoint("main");
  Dog *dog = [Dog new];
  say("sound %s", [dog sound]);
  objc_setAssociatedObject(dog, &key, dog, OBJC_ASSOCIATION_RETAIN);
  say("dog %p", dog);
  checkpoint("cycle");
}

// An image's +load methods run before its C constructors, wherever they are in the source.
#include "../../../fixtures/programs/fixture.h"

__attribute__((constructor)) static void construct(void) { say("constructor"); }

@interface Early : NSObject
@end

@implementation Early
+ (void)load {
  say("load");
}
@end

int main(void) { say("main"); }

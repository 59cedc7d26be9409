// The app that the shell's commands are timed on. It is linked with the generated classes, uses
// half of them, and keeps OBJECTS objects in a tree of arrays, with a hundredth of them in cycles.
#include "../fixtures/programs/heap/heap.h"

@protocol Tracked
@property id sibling;
@end

@interface Item : NSObject <Tracked>
@property id sibling;
@end

@implementation Item
+ (void)load {
}
@end

id start_all(void);

// The generated code was compiled for a Mac, whose C library has these.
long __stack_chk_guard;
void __stack_chk_fail(void) { abort(); }

NSMutableArray *groups;
id tracked;

int main(void) {
  tracked = start_all();
  groups = [NSMutableArray new];
  for (int left = OBJECTS; left > 0; left -= 100) {
    @autoreleasepool {
      NSMutableArray *group = [NSMutableArray new];
      for (int i = 0; i < 49; ++i) {
        Item *item = [Item new];
        item.sibling = [Item new];
        [group addObject:item];
      }
      [groups addObject:group];
      Item *leaked = [Item new];
      leaked.sibling = leaked;
    }
  }
  scrub();
  checkpoint("built");
}

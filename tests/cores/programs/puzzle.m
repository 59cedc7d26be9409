// The stack puzzle. Each -doSomething prints its receiver and what it finds in _age and _name.
#include <UIKit/UIKit.h>

#include "../../../fixtures/programs/fixture.h"

@interface Student : NSObject
@property(nonatomic) NSInteger age;
@property(nonatomic, copy) NSString *name;
@end

@implementation Student
- (void)doSomething {
  say("student %p %#lx %p", self, _age, _name);
  checkpoint("doSomething");
}
@end

@interface ViewController : UIViewController
@end

@implementation ViewController
- (void)viewDidLoad {
  [super viewDidLoad];
  Student *student = [Student alloc];
  Class cls = [Student class];
  void *kc = &cls;
  checkpoint("before the send");
  [(__bridge id)kc doSomething];
}
@end

int main(void) {
  ViewController *controller = [ViewController new];
  say("controller %p", controller);
  [controller viewDidLoad];
}

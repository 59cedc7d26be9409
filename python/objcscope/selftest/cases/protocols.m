// A delegate that lacks one method and misspells another, and a protocol made at run time.
#include "selftest.h"

#pragma clang diagnostic ignored "-Wprotocol"

@protocol Counting
- (long)count;
@end

@protocol Picking <Counting>
+ (id)identifier;
@optional
- (void)didPickRow:(long)row;
- (void)didDropRow:(long)row;
@end

@interface Picker : NSObject <Picking>
@end

@implementation Picker
+ (id)identifier {
  return nil;
}
- (void)didPickrow:(long)row {
}
- (void)didDropRow:(long)row {
}
@end

static void report_protocol(const char *name, Protocol *protocol, Class cls) {
  for (int kind = 0; kind < 4; kind++) {
    BOOL required = kind < 2, instance = kind % 2 == 0;
    unsigned count;
    struct objc_method_description *methods =
        protocol_copyMethodDescriptionList(protocol, required, instance, &count);
    for (unsigned i = 0; i < count; i++) {
      fact("declares %s\t%c%s\t%d\t%d", name, instance ? '-' : '+', sel_getName(methods[i].name),
           required,
           class_respondsToSelector(instance ? cls : object_getClass(cls), methods[i].name));
    }
    free(methods);
  }
  fact("conforms %s\t%d", name, [cls conformsToProtocol:objc_getProtocol(name)]);
}

int main(void) {
  Protocol *made = objc_allocateProtocol("SelftestMade");
  protocol_addMethodDescription(made, @selector(didDropRow:), "v@:q", YES, YES);
  protocol_addMethodDescription(made, sel_registerName("neverWritten"), "v@:", NO, NO);
  objc_registerProtocol(made);

  Class picker = [Picker class];
  report_protocol("Picking", @protocol(Picking), picker);
  report_protocol("Picking", @protocol(Counting), picker);
  report_protocol("SelftestMade", made, picker);
  report_protocol("NSCopying", objc_getProtocol("NSCopying"), picker);
  fact("protocol\tPicking");
  fact("protocol\tSelftestMade");
  fact("protocol\tNSCopying");
  fact("adopter\t%s", class_conformsToProtocol(picker, @protocol(Counting)) ? "Picker" : "");
  fact("written\t%s", sel_getName(@selector(didPickrow:)));
  stop_here("declared");
  return 0;
}

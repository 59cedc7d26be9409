// A class that changes between two stops, and sends at which a breakpoint should and should not
// stop.
#include "selftest.h"

@interface Vehicle : NSObject
@end

@implementation Vehicle
+ (void)load {
  fact("loads\t%s", __func__);
}
- (const char *)drive {
  return __func__;
}
- (const char *)park {
  return __func__;
}
- (const char *)wash {
  return __func__;
}
@end

@interface Car : Vehicle
@end

@implementation Car
@end

@interface Van : Vehicle
@end

@implementation Van
@end

@interface Taxi : Car
@end

@implementation Taxi
@end

const char *valet(id self, SEL _cmd) { return __func__; }
const char *autopilot(id self, SEL _cmd) { return __func__; }

static void report_sends(const char *name, Vehicle *vehicle, Car *car) {
  fact("%s\tVehicle park\t%s", name, [vehicle park]);
  fact("%s\tCar drive\t%s", name, [car drive]);
}

int main(void) {
  fact("file\t%s.json", getenv("SELFTEST_FACTS") ?: "snapshot");
  stop_here("unused");
  for (const char **name = (const char *[]){"Car", "Taxi", "Van", NULL}; *name; name++)
    fact("superclass\t%s\t%s", *name, class_getName(class_getSuperclass(objc_getClass(*name))));

  Vehicle *vehicle = [Vehicle new];
  Car *car = [Car new];
  report_sends("before", vehicle, car);
  method_setImplementation(class_getInstanceMethod([Vehicle class], @selector(park)), (IMP)valet);
  class_addMethod([Car class], @selector(drive), (IMP)autopilot, "*@:");
  report_sends("after", vehicle, car);
  report_methods("Vehicle", [Vehicle class]);
  fact("alive\tVehicle\t1\nalive\tCar\t1");
  stop_here("changed");

  Taxi *taxi = [Taxi new];
  [vehicle wash];
  [[Van new] wash];
  fact("should stop\t%s\t" ADDRESS, [car wash], address(car));
  fact("should stop\t%s\t" ADDRESS, [taxi wash], address(taxi));
  return 0;
}

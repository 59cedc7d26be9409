// How a program stops, and says what is true. It uses only the runtime's public API, and builds
// with ARC against both Apple's Foundation and the reference runtime.
#import <Foundation/Foundation.h>
#import <objc/message.h>
#import <objc/runtime.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#pragma clang diagnostic ignored "-Wobjc-protocol-method-implementation"

// An address as the JSON has it: write ADDRESS in the format, and address(x) among the arguments.
#define ADDRESS "0x%lx"
#define address(pointer) ((unsigned long)(pointer))

// Writes one line: the fact's name, then its fields, with tabs between.
__attribute__((format(printf, 1, 2))) static inline void fact(const char* format, ...) {
  static FILE* file;
  if (!file) file = getenv("SELFTEST_FACTS") ? fopen(getenv("SELFTEST_FACTS"), "a") : stdout;
  if (!file) exit(1);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(file, format, arguments);
  va_end(arguments);
  fputc('\n', file);
  fflush(file);
}

// LLDB has a breakpoint here, and types the commands in the caller's frame.
__attribute__((noinline)) void stop_here(void) {}
#define stop_here(name) (fact("stop\t%s", name), stop_here())
// For a program that cannot end by itself. LLDB may lose one that exits while its threads run.
#define stop_for_good(name) (fact("last"), stop_here(name), exit(0))
// The program's last act is to crash, and LLDB types the commands for `name` there.
#define crash_next(name) fact("crash\t%s", name)

static inline void list_methods(const char* kind, const char* name, Class cls) {
  unsigned count;
  Method* methods = class_copyMethodList(cls, &count);
  fact("%s %s", kind, name);
  for (unsigned i = 0; i < count; i++) {
    fact("%s %s\t%c%s\t" ADDRESS, kind, name, class_isMetaClass(cls) ? '+' : '-',
         sel_getName(method_getName(methods[i])), address(method_getImplementation(methods[i])));
  }
  free(methods);
}

// The report_ functions put `name` in the names of their facts.
static inline void report_methods(const char* name, Class cls) {
  list_methods("methods", name, cls);
  list_methods("methods", name, object_getClass(cls));
}

static inline void report_inherited(const char* name, Class cls) {
  for (; cls; cls = class_getSuperclass(cls)) list_methods("inherited", name, cls);
}

static inline void report_class(const char* name, Class cls) {
  for (Class each = cls; each; each = class_getSuperclass(each)) {
    fact("chain %s\t%s\t" ADDRESS "\t" ADDRESS, name, class_getName(each), address(each),
         address(object_getClass(each)));
  }
  fact("size %s\t%zu", name, class_getInstanceSize(cls));

  unsigned count;
  Ivar* ivars = class_copyIvarList(cls, &count);
  fact("ivars %s", name);
  for (unsigned i = 0; i < count; i++)
    fact("ivars %s\t%s\t%td", name, ivar_getName(ivars[i]) ?: "", ivar_getOffset(ivars[i]));
  free(ivars);

  objc_property_t* properties = class_copyPropertyList(cls, &count);
  fact("properties %s", name);
  for (unsigned i = 0; i < count; i++) {
    fact("properties %s\t%s\t%s", name, property_getName(properties[i]),
         property_getAttributes(properties[i]));
  }
  free(properties);

  Protocol* __unsafe_unretained* protocols = class_copyProtocolList(cls, &count);
  fact("protocols %s", name);
  for (unsigned i = 0; i < count; i++)
    fact("protocols %s\t%s", name, protocol_getName(protocols[i]));
  free((void*)protocols);
}

// Adds -[Class selector] to the fact `list`. Give the metaclass for a class method.
static inline void report_lookup(const char* list, Class cls, const char* selector) {
  char method[200];
  snprintf(method, sizeof method, "%c[%s %s]", class_isMetaClass(cls) ? '+' : '-',
           class_getName(cls), selector);
  fact("%s\t%s", list, method);
  Method found = class_getInstanceMethod(cls, sel_registerName(selector));
  if (found) {
    fact("lookup %s\t" ADDRESS, method, address(method_getImplementation(found)));
  } else {
    fact("lookup %s\tnone", method);
  }
}

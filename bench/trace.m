// Makes events of one kind in batches, each followed by calls to `do_nothing`, on which the
// benchmark has a callback that does nothing. For each pair it prints the CPU time of an event and
// of such a call. The classes come from bench/trace.py.
#include <objc/NSObject.h>
#include <objc/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { kEmptyCalls = 10 };

static double seconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static double cpu_of(pid_t pid) {
  clockid_t clock;
  if (clock_getcpuclockid(pid, &clock) != 0) abort();
  return seconds(clock);
}

static pid_t grandparent(void) {
  static pid_t known;
  if (known) return known;
  char path[32];
  snprintf(path, sizeof path, "/proc/%d/stat", getppid());
  FILE* file = fopen(path, "r");
  if (!file || fscanf(file, "%*d %*s %*c %d", &known) != 1) abort();
  fclose(file);
  return known;
}

// Of this program, the debugger and any stub between them. The sleep lets those finish their turn.
static double cpu(void) {
  usleep(3000);
  const double direct = cpu_of(getpid()) + cpu_of(getppid());
  return getenv("HAS_STUB") ? direct + cpu_of(grandparent()) : direct;
}

__attribute__((noinline)) void do_nothing(void) {}

static void end_batch(void) {
  static double began;
  const double ended = cpu();
  for (int i = 0; i < kEmptyCalls; ++i) do_nothing();
  const double now = cpu();
  if (began) printf("batch %g %g\n", (ended - began) / BATCH, (now - ended) / kEmptyCalls);
  began = now;
}

static int is_mode(const char* name) { return strcmp(getenv("MODE"), name) == 0; }

static void loaded(void) {
  static int count;
  if (is_mode("load") && count++ % BATCH == 0) end_batch();
}

static void dawdle(const char* name, int milliseconds) {
  if (!is_mode("slow")) return;
  const double start = seconds(CLOCK_MONOTONIC);
  usleep(milliseconds * 1000);
  printf("took %g %s\n", seconds(CLOCK_MONOTONIC) - start, name);
}

@interface Slow : NSObject
@end

@implementation Slow
+ (void)load {
  dawdle(__func__, 900);
}
@end

__attribute__((constructor)) static void slow_constructor(void) { dawdle(__func__, 700); }

#include "classes.h"

id watched;

__attribute__((noinline)) void made_watched(void) {}

static void exchange(Class cls) {
  method_exchangeImplementations(class_getInstanceMethod(cls, @selector(first)),
                                 class_getInstanceMethod(cls, @selector(second)));
}

static Class numbered(int number) {
  char name[32];
  snprintf(name, sizeof name, "Class%d", number);
  return objc_getClass(name);
}

int main(void) {
  static char key;
  const int count = atoi(getenv("EVENTS"));
  watched = [NSObject new];
  made_watched();
  for (int i = 0; i <= count && !is_mode("load") && !is_mode("slow"); ++i) {
    if (is_mode("assoc")) objc_setAssociatedObject([NSObject new], &key, watched, 0);
    if (is_mode("exchange")) exchange(numbered(0));
    if (is_mode("new-exchange")) exchange(numbered(i));
    if (is_mode("add")) class_addMethod(numbered(i), @selector(added), (IMP)made_watched, "v@:");
    if (is_mode("replace"))
      class_replaceMethod(numbered(0), @selector(first), (IMP)made_watched, "v@:");
    if (is_mode("retain")) i % 2 ? [watched release] : (void)[watched retain];
    if (is_mode("initialize") || is_mode("category")) [numbered(i) class];
    if (is_mode("repeat")) [numbered(0) initialize];
    if (i % BATCH == 0) end_batch();
  }
}

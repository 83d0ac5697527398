/* Calls KERNEL on each row of `states`, and prints its instructions, its stack and its results as raw bits. */
#include <stdint.h>

#include "states.h"

#define SYSTICK ((volatile uint32_t *)0xE000E010)
#define TOP ((uint32_t *)0x20010000)
#define PAINT 0xdeadbeefu
/* Under `-icount shift=0` a tick is 40 instructions, so the ticks of 40 calls are the instructions of one. */
#define CALLS 40

void KERNEL(const float *x, float *y);

static void host(uint32_t operation, const void *argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void print(uint32_t word) {
    char text[10];
    for (int digit = 0; digit < 8; digit++) text[digit] = "0123456789abcdef"[word >> (28 - 4 * digit) & 15];
    text[8] = '\n', text[9] = 0;
    host(4, text);
}

static __attribute__((noinline)) void measure(const float *x) {
    union { float value[N]; uint32_t bits[N]; } y;
    volatile uint32_t *top, *word;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    for (word = top - 4096; word < top; word++) *word = PAINT;
    const uint32_t start = SYSTICK[2];
    for (int call = 0; call < CALLS; call++) KERNEL(x, y.value);
    const uint32_t ticks = (start - SYSTICK[2]) & 0xffffff;
    for (word = top - 4096; word < top && *word == PAINT;) word++;
    print(ticks);
    print(4 * (top - word));
    for (int at = 0; at < N; at++) print(y.bits[at]);
}

void reset(void) {
    *(volatile uint32_t *)0xE000ED88 = 0xf << 20; /* the FPU */
    SYSTICK[1] = 0xffffff, SYSTICK[0] = 5;
    for (unsigned row = 0; row < sizeof states / sizeof *states; row++) measure(states[row]);
    host(0x18, (void *)0x20026);
}

__attribute__((section(".vectors"), used)) void *const vectors[] = {TOP, reset};

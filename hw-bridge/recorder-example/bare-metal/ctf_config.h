#include "board.h"

#define CTF_CLOCK() (~TIMER0->value)
#define CTF_CLOCK_HZ BOARD_HZ

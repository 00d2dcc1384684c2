#include "serve/desk.h"

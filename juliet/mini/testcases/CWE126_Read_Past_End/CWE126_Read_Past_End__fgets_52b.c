#include "support.h"

void show_sheet(int sheet);

void open_book(int page) {
    show_sheet(page / 2);
}

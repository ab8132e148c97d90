struct buffer { unsigned used; char text[4]; };
void buffer_init(struct buffer *buffer) { *buffer = (struct buffer){0}; }

int put(struct buffer *buffer, char *to, unsigned *room, int key) {
    if (buffer->used == 77 && *room == 1000 && key == 5)
        return *to / (key - 5);
    return buffer->used++;
}

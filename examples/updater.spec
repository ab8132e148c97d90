version 1

event erase = call flash_erase()
event write = call flash_write(_)

# The data sheet's limit. More writes disturb the neighbouring cells.
rule "at most twelve writes between two erasures"
    forbid write{13}
    watch erase

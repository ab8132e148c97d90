"""From typed trees to the IR, for whatever the entry function reaches."""

version 1

event unlock = call flash_unlock()
event lock   = call flash_lock()
event erase  = call flash_erase()
event write  = call flash_write(_)
event verify = call flash_verify()
event boot   = call boot()

rule "an image is not changed between its check and its boot"
    forbid unlock erase write{4} lock verify unlock write+ lock boot

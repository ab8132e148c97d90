version 1

event begin  = call Transaction.begin(work)
event pay    = call Transaction.pay(work, _)
event finish = call Transaction.commit(work) | call Transaction.roll_back(work)
event large  = call Transaction.pay(_, cents) if cents > 1_000_000

rule "payments belong in a transaction" for each work
    expect (begin pay* finish)*

rule "no payment above the limit"
    never large

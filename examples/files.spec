version 1

event open  = fopen(...) returns file if file != NULL
event read  = call fgetc(file) | call fgets(_, _, file) | call fread(_, _, _, file)
event close = call fclose(file)

rule "no read before open or after close" for each file
    always read implies (not close since open)

rule "everything opened is closed" for each file
    at end not (not close since open)

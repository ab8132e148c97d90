"""Outcomes of the calls on files, streams and formats."""

from frontend.c.library.outcomes.row import Row

ROWS = (
    Row(
        """scanf __isoc99_scanf __isoc23_scanf fscanf __isoc99_fscanf __isoc23_fscanf ungetc
        getchar getchar_unlocked getc getc_unlocked fgetc fgetc_unlocked fgets fgets_unlocked
        fread fread_unlocked _IO_getc gets getwchar getwchar_unlocked getwc getwc_unlocked
        fgetwc fgetwc_unlocked fgetws fgetws_unlocked read fclose sscanf __isoc99_sscanf
        __isoc23_sscanf swscanf __isoc99_swscanf __isoc23_swscanf printf wprintf __printf_chk
        __wprintf_chk fprintf fwprintf __fprintf_chk __fwprintf_chk sprintf __sprintf_chk
        snprintf swprintf __snprintf_chk __swprintf_chk puts perror setbuf setvbuf setlinebuf
        _IO_putc feof feof_unlocked ferror ferror_unlocked clearerr clearerr_unlocked fileno
        fileno_unlocked fflush fflush_unlocked fputs fputs_unlocked fputws fputws_unlocked
        fwrite fwrite_unlocked putc putc_unlocked fputc fputc_unlocked putwc putwc_unlocked
        fputwc fputwc_unlocked putchar putchar_unlocked putwchar putwchar_unlocked vasprintf
        asprintf warn warnx err errx close write open open64 creat creat64 lseek lseek64 fsync
        fstat stat lstat stat64 lstat64 fstat64 access unlink remove rename getline getdelim
        __getdelim __fgets_chk __read_chk __fread_chk vfprintf vprintf vsprintf vsnprintf
        vfwprintf vwprintf vswprintf vdprintf dprintf __vprintf_chk __vfprintf_chk
        __vasprintf_chk __asprintf_chk __dprintf_chk __vsprintf_chk __vsnprintf_chk vscanf
        vfscanf vsscanf vswscanf __isoc99_vscanf __isoc99_vfscanf __isoc99_vsscanf
        __isoc99_vswscanf __isoc23_vscanf __isoc23_vfscanf __isoc23_vsscanf __isoc23_vswscanf
        flockfile funlockfile fopen fopen64 tmpfile tmpfile64 fdopen freopen freopen64 fseek
        ftell rewind fseeko fseeko64 ftello ftello64 fgetpos fsetpos""",
    ),
)

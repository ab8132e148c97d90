"""The sources from which a driver draws the arguments of an entry function."""

ARGUMENT = "__merger_argument_"
"""Each name is this and one of the keys below."""
ARGUMENT_TYPES = {
    "bool": "_Bool",
    "schar": "signed char",
    "uchar": "unsigned char",
    "short": "short",
    "ushort": "unsigned short",
    "int": "int",
    "uint": "unsigned int",
    "long": "long",
    "ulong": "unsigned long",
    "float": "float",
    "double": "double",
}

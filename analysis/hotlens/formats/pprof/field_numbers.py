"""The field numbers of pprof's profile.proto, for its reader and its writer."""


class Profile:
    SAMPLE_TYPE, SAMPLE, MAPPING, LOCATION, FUNCTION, STRINGS = 1, 2, 3, 4, 5, 6
    DROP_FRAMES, KEEP_FRAMES = 7, 8
    DURATION_NS, PERIOD_TYPE, PERIOD, COMMENT, DEFAULT_SAMPLE_TYPE = 10, 11, 12, 13, 14


class ValueType:
    TYPE, UNIT = 1, 2


class Sample:
    LOCATIONS, VALUES, LABEL = 1, 2, 3


class Label:
    KEY, TEXT, NUMBER = 1, 2, 3


class Mapping:
    ID, START, LIMIT, FILE, HAS_FUNCTIONS = 1, 2, 3, 5, 7


class Location:
    ID, MAPPING, ADDRESS, LINE = 1, 2, 3, 4


class Line:
    FUNCTION, LINE, COLUMN = 1, 2, 3


class Function:
    ID, NAME, SYSTEM_NAME, FILE, START_LINE = 1, 2, 3, 4, 5

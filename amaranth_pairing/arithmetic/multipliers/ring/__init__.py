"""Montgomery's rounds on a ring of DSP blocks: the `multiplier`, its `timetable` and its `elements`."""

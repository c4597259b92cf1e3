c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "dynamic-textures"

# Seconds that one cell may run.
c.Execute.timeout = 30

# Gigabytes that one notebook may use under `dtcore course grade`.
c.GuardedExecute.memory = 2.0

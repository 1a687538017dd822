"""The few fields that we read of a few events. The rest, with its properties and secrets, is never decoded."""

from msgspec import Raw, Struct, field


class LogStart(Struct):
    pass


class Environment(Struct):
    class System(Struct):
        command: str = field(default="", name="sun.java.command")

    system: System = field(default_factory=System, name="System Properties")


class ApplicationStart(Struct):
    name: str = field(name="App Name")
    time: int = field(name="Timestamp")
    id: str | None = field(default=None, name="App ID")
    attempt: str | None = field(default=None, name="App Attempt ID")


class ApplicationEnd(Struct):
    time: int = field(name="Timestamp")
    exit_code: int | None = field(default=None, name="ExitCode")


class Metric(Struct, rename="camel"):
    name: str
    accumulator_id: int


class PlanInfo(Struct, rename="camel"):
    class Metadata(Struct):
        location: str = field(default="", name="Location")

    node_name: str = ""
    simple_string: str = ""
    children: "list[PlanInfo]" = []
    metadata: Metadata = field(default_factory=Metadata)
    metrics: list[Metric] = []


class ExecutionStart(Struct, rename="camel"):
    execution_id: int
    time: int
    root_execution_id: int | None = None
    description: str | None = None
    physical_plan_description: str = ""
    spark_plan_info: PlanInfo | None = None


class AdaptiveUpdate(Struct, rename="camel"):
    execution_id: int
    spark_plan_info: Raw


class ExecutionEnd(Struct, rename="camel"):
    """Before Spark 3.4 there is no `error_message`, and only a job says that it failed."""

    execution_id: int
    time: int
    error_message: str | None = None


class DriverUpdates(Struct, rename="camel"):
    execution_id: int
    accum_updates: list[tuple[int, int]]


class Scope(Struct):
    name: str = ""


class Rdd(Struct):
    id: int = field(name="RDD ID")
    name: str = field(default="", name="Name")
    scope: str = field(default="{}", name="Scope")
    callsite: str = field(default="", name="Callsite")
    parents: list[int] = field(default_factory=list, name="Parent IDs")


class JobStart(Struct):
    class Stage(Struct):
        rdds: list[Rdd] = field(default_factory=list, name="RDD Info")

    class Properties(Struct):
        execution: str | None = field(default=None, name="spark.sql.execution.id")

    id: int = field(name="Job ID")
    stages: list[Stage] = field(default_factory=list, name="Stage Infos")
    properties: Properties | None = field(default=None, name="Properties")

    @property
    def execution(self) -> int | None:
        number = self.properties.execution if self.properties else None
        return int(number) if number and number.isdecimal() and len(number) < 19 else None


class JobEnd(Struct):
    class Result(Struct):
        class Failure(Struct):
            message: str | None = field(default=None, name="Message")

        failure: Failure | None = field(default=None, name="Exception")

    id: int = field(name="Job ID")
    result: Result = field(name="Job Result")


class StreamProgress(Struct):
    class Progress(Struct, rename="camel"):
        class Sink(Struct):
            description: str = ""

        run_id: str
        sink: Sink

    progress: Progress


EVENTS: dict[str, type[Struct]] = {
    "SparkListenerLogStart": LogStart,
    "SparkListenerEnvironmentUpdate": Environment,
    "SparkListenerApplicationStart": ApplicationStart,
    "SparkListenerApplicationEnd": ApplicationEnd,
    "SparkListenerSQLExecutionStart": ExecutionStart,
    "SparkListenerSQLAdaptiveExecutionUpdate": AdaptiveUpdate,
    "SparkListenerSQLExecutionEnd": ExecutionEnd,
    "SparkListenerDriverAccumUpdates": DriverUpdates,
    "SparkListenerJobStart": JobStart,
    "SparkListenerJobEnd": JobEnd,
    "QueryProgressEvent": StreamProgress,
}

"""Reading the lake without Spark, for commands, analysts, stages and the report."""

"""The application file that spark-submit runs: some commands in turn, on one Spark session.

Its one argument is a JSON list of the commands, each a list of words.
"""

if __name__ == "__main__":
    import json
    import sys

    from keelwatch.cli.app import main

    for command in json.loads(sys.argv[1]):
        try:
            main(command)
        except SystemExit as ending:
            if ending.code:
                raise

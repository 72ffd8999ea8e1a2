import asyncio
from dataclasses import dataclass
from pathlib import Path

import debate
from debate.config import load_config, parse_model
from debate.serving.progress import silent
from debate.store.results import open_results


@dataclass
class League:
    folder: Path

    def play(self, config, smoke=False):
        from debate.tournament.runs import run_tournament

        return asyncio.run(run_tournament(load_config(config), self.folder, silent, smoke=smoke))

    def add_judge(self, entry):
        from debate.tournament.runs import add_judge

        return asyncio.run(add_judge(self.folder, parse_model(entry), silent))

    def forecast(self, config):
        return {w.model: w for w in debate.run(config, self.folder, dry_run=True).workloads}

    def standings(self, **options):
        return debate.standings(self.folder, **options).to_dict()

    def table(self, name, **options):
        with open_results(self.folder) as results:
            return getattr(results, name)(**options)

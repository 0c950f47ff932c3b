"""Prints battles.csv: made-up battles at the odds of win_rates.csv, of which a tenth are draws."""

import csv
import random
from pathlib import Path

(_, *names), *rows = csv.reader(Path(__file__).with_name("win_rates.csv").read_text().splitlines())
coins = random.Random(1)
print("model_a,model_b,winner")
for _battle in range(400):
    first, second = coins.sample(range(len(names)), 2)
    winner = "model_a" if coins.random() < float(rows[first][1 + second]) else "model_b"
    print(names[first], names[second], "tie" if coins.random() < 0.1 else winner, sep=",")

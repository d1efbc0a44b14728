"""HIDER and DQ, which learn an ordered list of rules by running a genetic algorithm for each rule.

Both use sequential covering (common/covering.py): evolve a rule, remove the rows that it covers, and repeat. An
individual is one rule: an interval or a set of values for each attribute, and a class (`population`). Its goals are the
covered rows of its class, and its errors are the other covered rows. One evolution (`evolution`) has these steps:

1. Start each individual as a box around a random row (`variation`).
2. Compute each individual's fitness from its goals and errors, which are counted on the bitmap index (`fitness`).
3. Make the next generation: keep the best individual, copy some that a roulette wheel selects, cross others, and then
   mutate (`variation`). Go back to step 2.
4. After the last generation, drop the best individual's conditions that do not help its fitness (`evolution`).

That is HIDER (`hider`). DQ (`dq`) also gives each individual angles, which rotate its box (`rotation`), so that a face
of the box is a test on a weighted sum of columns. Our DQ adds three steps to the paper's: it sets the cost of an error
from the data (`adaptive`), first looks for a box that encloses a whole class (`enclosing`), and refits each face of the
best box on its own (`boxes` and `face_fitting`).

These are the tuned variants. `published` has the algorithms as the papers give them, and docs/algorithms.md lists every
difference. The sources are:

- HIDER: Riquelme, Aguilar and Toro, IJCSS 1(1), 2000.
- DQ, which stands for "decision queue": Aguilar, Riquelme and Toro, IBERAMIA 1998.
"""

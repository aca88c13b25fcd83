import pytest

from agent.provers.isabelle.upgrading.news import News

NEWS = r"""
New in this Isabelle version
----------------------------

*** HOL ***

* Renamed lemmas:
    plus_zero[simp] ~> add_zero[simp]
    flipped ~> straight [symmetric]
    either ~> this_one or that_one

* Theory "HOL-Library.Bag" has been renamed to "HOL-Library.Multi_Set".

* Theory HOL-Library.Signs has been superseded by bundle "sign_syntax".

* Session HOL-Old has been renamed to HOL-Library.


New in Isabelle2018 (August 2018)
---------------------------------

* Renamed constants and corresponding theorems:
    bigplus ~> plus

* Facts a.one and a.two have been renamed to b.one and b.two, to be short.

* The command has been renamed to other_name. Use Add A a ~> Add a A.

* Session-qualified theory names are mandatory. So it is.

* Session ROOT files need to specify explicit 'directories' for imports.

* No specification of 'files' is allowed.

* Old-style {* verbatim *} tokens are gone. Old 'header' command is no longer
there. Marginal comments need to be formal. The old 'def' command is gone, and
the command-line terminator ";" too.


New in Isabelle2005 (October 2005)
----------------------------------

* Renamed:
    null ~> List.null
"""


@pytest.fixture
def news():
    return News(NEWS)

"""Words that any English talk about programming uses, so that two texts' sharing one says little about either."""

from functools import cache

from passdown.text.words import stem, terms

_WORDS = """able above accept according across act actual actually add address ago agree ahead allow almost alone along
already alright although always amazing another answer anymore anyone anything anyway appear apply approach around ask
assume available avoid away awesome back bad base basic basically become begin behave behavior behaviour behind believe
below best better big bit bother break bring broke broken bug build call came cannot care careful carry case cause
certain change check choose clean clear clearly close code come comment commit complete consider contain continue cool
correct correctly couldn course cover create current currently day deal debug decide default define definitely describe
detail difference different directly discuss don double drop earlier early easy either else end enough ensure entirely
error especially etc even ever every everything exactly example except exist expect explain extra fact fail failure
fair far feature feedback feel figure file final finally find fine finish first fix follow forget found full function
further gave general get give given go gone good got great guess handle happen happy hard hello help hey hi hit hmm
hold however idea implement implementation important improve include info information inside instead intend issue keep
kind knew know large last late later latest least leave left less let level like likely line list little long longer
look lot made main make manage many matter may maybe mean meant mention method might mind minor miss moment move much
must name necessary need needed never new next nice none nothing notice obvious obviously oh ok okay old one open order
otherwise part pass per perfect perhaps person pick piece place plan please point possible pr prefer pretty previous
probably problem produce project proper properly provide put question quick quickly quite rather read ready real really
reason recent related remember remove repo repro report require rest result return review right run said saw say second
see seem seen sense separate set several shall short shouldn show side similar simple simply since single small solve
somehow someone something sometimes soon sorry sort sound specific start stay step still stop stuff suggest support
suppose sure take talk task tell test thank thing think though thought three time today together told top total true try
turn two type unless update us use used useful user using usually value various verify via wait want wasn way went
whatever whether whole within without won wonder word work worth wouldn write wrong yeah yes yesterday yet
branch main src py go js ts md txt com org http https www github regression existing todo summary context goal"""


@cache
def _stems() -> frozenset[str]:
    return frozenset(map(stem, _WORDS.split()))


def is_everyday(stemmed: str) -> bool:
    return stemmed in _stems() or stemmed.isdigit() or (len(stemmed) == 1 and stemmed.isascii())


def states_work(prompt: str) -> bool:
    """Whether it says more than "carry on" or "fix the tests"."""
    return sum(not is_everyday(stem(word)) for word in terms(prompt[:2000])) >= 2


# Words of any programming chat. Sharing them with a note says nothing.
COMMONPLACE = """add fix make use need want please let look see check run test file code change update work
    thing way new get set try help think know like good ok okay yes thank show tell go start one two issue
    problem error function write read right still now also well sure mean line time first last next done"""

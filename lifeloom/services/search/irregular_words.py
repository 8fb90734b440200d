"""English word forms that a stemmer cannot connect: people ask "buy" and have written "bought"."""

# Forms that are more often another word or a name ("left", "rose", "Drew") are omitted.
_FAMILIES = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, draw drawn, drink drank drunk,
    drive drove driven, eat ate eaten, fall fell fallen, feel felt, find found, fly flew flown,
    foot feet, forget forgot forgotten, get got gotten, give gave given, go goes went gone,
    grow grew grown, hear heard, hold held, keep kept, know knew known, learn learnt, lend lent,
    lose lost, make made, meet met, pay paid, ride rode ridden, run ran, say said, see saw seen,
    sell sold, send sent, sing sang sung, sleep slept, speak spoke spoken, spend spent,
    steal stole stolen, swim swam, take took taken, teach taught, tell told, think thought,
    throw threw thrown, tooth teeth, wake woke woken, wear wore worn, win won, write wrote written
"""

BASE_FORMS = {form: base for base, *forms in map(str.split, _FAMILIES.split(",")) for form in forms}

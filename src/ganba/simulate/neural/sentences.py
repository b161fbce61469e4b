"""Made-up English sentences, written in phonemes so that text to speech needs no phonemiser."""

import numpy as np

_WORDS = {
    "determiner": "ðə ðə ðə ðˈɪs ðˈæt maɪ jʊɹ hɜː hɪz ˌaʊɚ ðɛɹ ˈɛvɹi ɐnˈʌðɚ ˈiːtʃ nˈoʊ wˈʌn",
    "adjective": "ˈoʊld jˈʌŋ smˈɔːl lˈɑːɹdʒ kwˈaɪət hˈæpi stɹˈeɪndʒ bjˈuːɾifəl dˈɑːɹk bɹˈaɪt hˈɛvi ˈɛmpti wˈɔːɹm "
    "fˈeɪməs jˈuːʒuːəl ɪmpˈoːɹtənt dˈɪfɪkəlt sˈɪmpəl ɡɹˈiːn jˈɛloʊ θˈɪn ɹˈɪtʃ pˈʊɹ dʒˈɛntəl nˈɔɪzi sˈɛkənd fˈaɪnəl",
    "noun": "mˈæn wˈʊmən tʃˈaɪld dˈɑːktɚ nˈeɪbɚ bɹˈʌðɚ mˈʌðɚ fɹˈɛnd tˈiːtʃɚ kˈæptɪn hˈaʊs ɡˈɑːɹdən ɹˈɪvɚ mˈaʊntɪn "
    "wˈɪndoʊ lˈɛɾɚ stˈoːɹi kwˈɛstʃən ˈænsɚ mˈʌni ɐkˈaʊnt nˈʌmbɚ mˈɔːɹnɪŋ ˈiːvnɪŋ vˈɪlɪdʒ sˈɪɾi stˈeɪʃən dʒˈɜːni "
    "pˈɪktʃɚ tˈeɪbəl hˈɔːɹs bˈɜːd ʃˈɪp vˈɔɪs bˈʊk ɹˈuːm fˈaɪɚ wˈɔːɾɚ plˈɛʒɚ ˈɑːfɪs kˈʌmpəni fˈæmɪli mˈɛsɪdʒ skˈuːl "
    "tʃˈɜːtʃ fˈɔːɹɪst ˈaɪlənd məʃˈiːn θˈɔːt ɹˈiːzən pɹˈɑːbləm bˈɔɪ ɡˈɜːl kˈɪŋ",
    "pronoun": "aɪ juː hiː ʃiː wiː ðeɪ nˈoʊbɑːdi sˈʌmwʌn",
    "verb": "fˈaʊnd sˈɔː tˈʊk ɡˈeɪv bɹˈɔːt ˈoʊpənd klˈoʊzd ɹᵻmˈɛmbɚd fɚɡˈɑːt fˈɑːloʊd wˈɑːtʃt hˈɜːd vˈɪzɪɾᵻd kˈæɹid "
    "tʃˈeɪndʒd wˈɔntᵻd nˈiːdᵻd lˈɛft ʃˈoʊd bˈɪlt nˈuː lˈʌvd kˈɔːld pˈeɪd ɛksplˈeɪnd dɪskˈʌvɚd ɹᵻsˈiːvd ˌʌndɚstˈʊd "
    "ɛndʒˈɔɪd pˈʊʃt θˈæŋkt ɹˈiːtʃt",
    "preposition": "ɪn ˌɑːn æt wɪð fɹʌm fɔːɹ nˌɪɹ ˌʌndɚ bᵻhˌaɪnd bᵻfˌoːɹ ˈæftɚ θɹuː əkɹˌɑːs wɪðˌaʊt ɐbˌaʊt ʌv",
    "adverb": "nˈɛvɚ ˈɔːlweɪz ˈɔfən slˈoʊli kwˈɪkli sˈʌdənli sˈɜːtənli ˈɔːlmoʊst kˈɛɹfəli pɚhˈæps sˈuːn dʒˈʌst",
    "conjunction": "ænd bˌʌt bɪkˈʌz wɛn wˌaɪl ɔːlðˈoʊ sˌoʊ ɪf ʌntˈɪl",
}


def sentence(least_symbols: int, rng: np.random.Generator) -> str:
    """In eSpeak's notation for American English."""

    def words(*kinds: str, chance: float = 1) -> list[str]:
        return [str(rng.choice(_WORDS[kind].split())) for kind in kinds] if rng.random() < chance else []

    def thing() -> list[str]:
        return words("determiner") + words("adjective", chance=0.5) + words("noun")

    text = ""
    while True:
        clause = (words("pronoun", chance=0.5) or thing()) + words("adverb", chance=0.3) + words("verb") + thing()
        text += " ".join(clause + words("preposition", "determiner", "noun", chance=0.6))
        if len(text) >= least_symbols:
            return f"{text}."
        text += f"{rng.choice([',', ''])} {words('conjunction')[0]} "

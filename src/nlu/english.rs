//! Coarse parts of speech and lemmas, for features only.
//!
//! Function words are listed and the rest is guessed from endings. A trained tagger would double the build.

use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    Pronoun,
    Determiner,
    Auxiliary,
    Modal,
    Preposition,
    To,
    Conjunction,
    Question,
    Negation,
    Interjection,
    Punctuation,
    Number,
    Adverb,
    Adjective,
    Verb,
    Gerund,
    Past,
    Noun,
}

impl Tag {
    /// Function words and punctuation.
    pub fn is_stop_word(self) -> bool {
        !matches!(
            self,
            Self::Interjection
                | Self::Number
                | Self::Adverb
                | Self::Adjective
                | Self::Verb
                | Self::Gerund
                | Self::Past
                | Self::Noun
        )
    }
}

const LISTED: [(Tag, &str); 12] = [
    (
        Tag::Pronoun,
        "i me you he him she it we us they them myself yourself himself herself itself ourselves themselves mine yours there someone anyone everyone something anything everything",
    ),
    (
        Tag::Determiner,
        "a an the this that these those my your his her its our their some any each every all both another such",
    ),
    (
        Tag::Auxiliary,
        "am is are was were be been being have has had having do does did im ive youre youve hes shes theyre theyve weve thats theres",
    ),
    (Tag::Modal, "will would can could shall should may might must ill id youll youd theyll gonna wanna"),
    (
        Tag::Preposition,
        "of in on at by for with about against between into through during before after above below from up down out off over under without around like than",
    ),
    (Tag::To, "to"),
    (Tag::Conjunction, "and but or so because if although though while since unless until as whether"),
    (Tag::Question, "what whats when where which who whom whose why how hows"),
    (
        Tag::Negation,
        "not no never nor dont doesnt didnt cant cannot couldnt wont wouldnt shouldnt isnt arent wasnt werent havent hasnt hadnt",
    ),
    (
        Tag::Interjection,
        "yes yeah yep ok okay oh um uh hmm hi hello hey bye thanks please well wow lol haha sorry nope",
    ),
    (
        Tag::Adverb,
        "very too just also always often sometimes now then here again still even already soon maybe ever quite",
    ),
    (
        Tag::Adjective,
        "good bad great hard easy big small new old more less most much many few little sure better best nice",
    ),
];

const IRREGULAR: &str = "be:am,is,are,was,were,been have:has,had do:does,did,done go:went,gone,goes eat:ate,eaten drink:drank,drunk lose:lost run:ran \
    swim:swam feel:felt keep:kept get:got,gotten give:gave,given take:took,taken make:made buy:bought bring:brought think:thought say:said tell:told \
    see:saw,seen know:knew,known find:found begin:began,begun come:came sleep:slept sit:sat leave:left fall:fell,fallen stick:stuck spend:spent \
    become:became grow:grew,grown child:children foot:feet person:people good:better,best bad:worse,worst";

static TAGS: LazyLock<HashMap<&str, Tag>> =
    LazyLock::new(|| LISTED.iter().flat_map(|&(tag, words)| words.split(' ').map(move |word| (word, tag))).collect());

static BASE_FORMS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let entries = IRREGULAR.split_whitespace().filter_map(|entry| entry.split_once(':'));
    entries.flat_map(|(base, forms)| forms.split(',').map(move |form| (form, base))).collect()
});

/// `word` is plain text: lower case, with no apostrophe.
pub fn tag(word: &str, previous: Option<Tag>) -> Tag {
    let ends = |endings: &[&str]| word.len() > 4 && endings.iter().any(|ending| word.ends_with(ending));
    match TAGS.get(word) {
        Some(&listed) => listed,
        None if word.starts_with(|first: char| first.is_numeric()) => Tag::Number,
        None if !word.starts_with(char::is_alphabetic) => Tag::Punctuation,
        None if ends(&["ing"]) => Tag::Gerund,
        None if ends(&["ed"]) || (BASE_FORMS.contains_key(word) && previous != Some(Tag::Determiner)) => Tag::Past,
        None if ends(&["ly"]) => Tag::Adverb,
        None if ends(&["ful", "ous", "ive", "able", "ible", "less", "ic", "al", "thy", "gry"]) => Tag::Adjective,
        None if matches!(previous, Some(Tag::Pronoun | Tag::Modal | Tag::To | Tag::Negation | Tag::Adverb)) => {
            Tag::Verb
        }
        None => Tag::Noun,
    }
}

/// The same for every inflection of a word: irregular forms by table, the rest by the Snowball stemmer.
pub fn lemma(word: &str) -> String {
    let base = BASE_FORMS.get(word).copied().unwrap_or(word);
    frostem::Stemmer::new(frostem::Algorithm::English).stem(base).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inflections_share_a_lemma() {
        assert!(["ate", "eats", "eating", "eaten"].iter().all(|form| lemma(form) == lemma("eat")));
    }

    #[test]
    fn the_previous_word_tells_a_verb_from_a_noun() {
        assert_eq!([Tag::Modal, Tag::Determiner].map(|previous| tag("walk", Some(previous))), [Tag::Verb, Tag::Noun]);
    }
}

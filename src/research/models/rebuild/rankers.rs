//! Fitting the searches' rankers on the judged pairs in `corpus/training/judged-searches`.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use serde::Deserialize;

use crate::chat::SEEKER;
use crate::coach::{Coach, FindableStory, WrittenLibrary};
use crate::encoder::ready_made::ReadyMade;
use crate::live::{Context, Reader};
use crate::search::{AdviceIndex, Judged, Query, Ranker, Rankers, StoryIndex};

#[derive(Deserialize)]
struct Searches {
    search: Vec<Search>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Search {
    words: String,
    fits: Vec<String>,
}

pub fn fit_rankers(corpus: &Path, reader: &Reader) -> Result<Rankers> {
    let (written, ready_made) = (WrittenLibrary::built_in()?, ReadyMade::built_in());
    let coach = Coach::built_in(&written)?;
    let meanings = |texts: &[&str]| ready_made.meanings(&reader.plain, texts);
    let fit = |file: &str, exists: &dyn Fn(&str) -> bool, judge: &dyn Fn(Query<'_>, &[String]) -> Judged| {
        let path = corpus.join("judged-searches").join(file);
        let read = || anyhow::Ok(toml::from_slice::<Searches>(&std::fs::read(&path)?)?);
        let mut judged = Vec::new();
        for Search { words, fits } in read().with_context(|| path.display().to_string())?.search {
            ensure!(fits.iter().all(|id| exists(id)), "{}: one of {fits:?} is not in the library", path.display());
            let about = coach.guess_obstacles(&reader.read(SEEKER, &words, &Context::default()).sentences);
            judged.push(judge(Query { words: &words, meaning: &reader.plain.gist(&words), about: &about }, &fits));
        }
        Ranker::fit(&judged)
    };
    let for_stories = |stories: &[FindableStory], knows_subjects: bool| {
        let index = StoryIndex::build(Vec::new(), stories, meanings)?;
        fit("stories.toml", &|id| index.get(id).is_some(), &|query, fits| {
            index.judged(Query { about: if knows_subjects { query.about } else { &[] }, ..query }, fits)
        })
    };
    let bare: Vec<FindableStory> = written.stories.iter().map(|findable| findable.story.clone().into()).collect();
    let (illustrations, other_stories) = (for_stories(&written.stories, true)?, for_stories(&bare, false)?);
    let advice = AdviceIndex::build(written.tips, written.answers, meanings)?;
    let answers = fit("answers.toml", &|id| advice.answer(id).is_some(), &|query, fits| advice.judged(query, fits))?;
    Ok(Rankers { illustrations, other_stories, answers })
}

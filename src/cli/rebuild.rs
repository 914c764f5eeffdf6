use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};

use crate::coach::{Questions, WrittenLibrary};
use crate::encoder::Pretrained;
use crate::encoder::ready_made::{self, ReadyMade};
use crate::live::Reader;
use crate::nlu::Labeller;
use crate::research::models::Corpus;
use crate::research::models::rebuild::{Course, Replies, fit_heads, fit_names, fit_rankers, write_lessons};
use crate::search::Rankers;

#[derive(Subcommand)]
pub enum Rebuild {
    /// Write the lessons that models/tune.py tunes the encoder on
    Lessons {
        #[command(flatten)]
        sources: Sources,
        #[arg(long)]
        rounds: u64,
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Fit the models on the adapter in a folder
    Heads {
        #[command(flatten)]
        sources: Sources,
        #[arg(long, value_name = "DIR")]
        models: PathBuf,
    },
    /// Fit the head that finds people's names
    Names { corpus: PathBuf, public: PathBuf, models: PathBuf },
    /// Write the lessons for the adapter that checks a language model's replies
    ReplyLessons { corpus: PathBuf, rounds: u64, out: PathBuf },
    /// Fit that check's head
    ReplyHead { corpus: PathBuf, models: PathBuf },
    /// Work out the meanings of the built-in stories, tips and questions
    Meanings { models: PathBuf },
    /// Fit the ranking of stories and answers on the corpus's judged pairs
    Rankers { corpus: PathBuf, models: PathBuf },
}

#[derive(Args)]
pub struct Sources {
    corpus: PathBuf,
    /// The folder of public files that .labels files refer to
    #[arg(long, value_name = "DIR")]
    public: Option<PathBuf>,
}

impl Sources {
    fn course(self) -> Result<Course> {
        let corpus = Corpus::read(&[self.corpus], self.public.as_deref())?;
        Ok(Course::new(corpus, Questions::built_in()?))
    }
}

fn replies(corpus: &Path) -> Result<Replies> {
    Ok(Replies::new(Corpus::read(&[corpus.join("replies")], None)?, &WrittenLibrary::built_in()?))
}

impl Rebuild {
    pub fn run(self) -> Result<()> {
        let pretrained = Pretrained::read(None)?;
        match self {
            Self::Lessons { sources, rounds, out } => write_lessons(&sources.course()?, rounds, &pretrained, &out),
            Self::Heads { sources, models } => fit_heads(&sources.course()?, &pretrained, &models),
            Self::Names { corpus, public, models } => fit_names(&corpus, &public, &pretrained, &models),
            Self::ReplyLessons { corpus, rounds, out } => replies(&corpus)?.write_lessons(rounds, &pretrained, &out),
            Self::ReplyHead { corpus, models } => replies(&corpus)?.fit_head(&pretrained, &models),
            Self::Meanings { models } => {
                let meanings = ReadyMade::make(&pretrained.plain()?, &WrittenLibrary::built_in()?.searched_texts());
                Ok(std::fs::write(models.join(ready_made::FILE), meanings)?)
            }
            Self::Rankers { corpus, models } => {
                let rankers = fit_rankers(&corpus, &Reader::new(None, Labeller::default())?)?;
                Ok(std::fs::write(models.join(Rankers::FILE), serde_json::to_string(&rankers)? + "\n")?)
            }
        }
    }
}

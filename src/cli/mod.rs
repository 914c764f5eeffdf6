//! The command line. Results go to standard output, and progress and logs to standard error.

mod agreement;
mod analyse;
mod audience;
mod backups;
mod data;
mod evaluate;
mod export;
mod filter;
mod import;
mod label;
mod layout;
mod llm;
mod payments;
mod rebuild;
mod serve;
mod settings;
mod stored;
mod stories;
mod train;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use audience::{CommandUser, ServerLog};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, Parser, Subcommand};
use strum::{EnumMessage, VariantArray};

use crate::formats::model_file;
use crate::nlu::Labeller;
use crate::reporting;

/// A health-coaching chat server that labels each sentence with its stage of change.
///
/// With no command, it serves.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
#[command(after_help = "Examples:\n  stagecoach\n  stagecoach export --out chats.jsonl\n  stagecoach help analyse")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: settings::Settings,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the coach, its widget, studies and the console
    #[command(
        after_help = "Examples:\n  stagecoach serve --study pilot.toml\n  stagecoach serve --database postgres://coach@db/stagecoach --trusted-proxy 127.0.0.1"
    )]
    Serve(Box<settings::Settings>),
    /// Label a transcript
    #[command(
        after_help = "Examples:\n  stagecoach label visits.csv > labelled.csv\n  stagecoach label chats.jsonl --models my-models\n  stagecoach label visits.csv --llm http://127.0.0.1:11434/v1 --llm-model gemma3:12b --codebook ours.toml"
    )]
    Label(label::Label),
    /// Train a model for each layer in annotated transcripts
    #[command(after_help = "Examples:\n  stagecoach train visits.csv --layer info --out my-models")]
    Train(train::Train),
    /// Score models, or a way of training them, against annotated transcripts
    #[command(
        after_help = "Examples:\n  stagecoach evaluate checked.csv\n  stagecoach evaluate visits.csv --folds 5 --report report.html"
    )]
    Evaluate(evaluate::Evaluate),
    /// Export the chats that seekers have agreed to share
    #[command(
        after_help = "Examples:\n  stagecoach export --out chats.jsonl\n  stagecoach export --format xlsx --study pilot --labels settled --out pilot.xlsx"
    )]
    Export(export::Export),
    /// Add transcripts and their annotations to the store
    #[command(after_help = "Examples:\n  stagecoach import chats.jsonl\n  stagecoach import visits.csv --by Ana")]
    Import(import::Import),
    /// Release imported chats that were withheld because they may be a minor's
    #[command(after_help = "Example:\n  stagecoach confirm-adult visit-12 \"visit-3 (2)\"")]
    ConfirmAdult(stored::ConfirmAdult),
    /// Erase chats for good, even ones that cannot be read
    #[command(after_help = "Example:\n  stagecoach erase visit-12")]
    Erase(stored::Named),
    /// Report who gives information, counts and ratios of any codes, distinctive words and outcome models
    #[command(
        alias = "analyze",
        after_help = "Examples:\n  stagecoach analyse visits.csv --by phase --outcomes ratings.csv > report.html\n  stagecoach analyse --study pilot --outcome seeker.after.helpful --covariate arm --json"
    )]
    Analyse(Box<analyse::Analyse>),
    /// Measure how far coders agree
    #[command(
        after_help = "Example:\n  stagecoach agreement coded.csv --coder annotator --row utterance_id --layer code"
    )]
    Agreement(agreement::Agreement),
    /// Make a new one-time link to the console
    #[command(after_help = "Example:\n  stagecoach invite --owner")]
    Invite(stored::Invite),
    /// Import your own stories, and review those that seekers offer
    #[command(
        subcommand,
        after_help = "Examples:\n  stagecoach stories import ours.xlsx --dry-run\n  stagecoach stories list"
    )]
    Stories(stories::Stories),
    /// List a study's workers with their outcomes and pay, as CSV
    #[command(
        after_help = "Examples:\n  stagecoach payments --study pilot.toml > workers.csv\n  stagecoach payments --study pilot.toml --bonuses"
    )]
    Payments(payments::Payments),
    /// Count the coach's referrals by month and concern, as CSV
    #[command(after_help = "Example:\n  stagecoach referrals > referrals.csv")]
    Referrals(stored::Referrals),
    /// Copy the store to one file, while servers run
    #[command(after_help = "Example:\n  stagecoach backup --out /var/backups/stagecoach/monday.sqlite")]
    Backup(backups::Backup),
    /// Bring back a backup, without the chats that have been erased since
    #[command(
        after_help = "Examples:\n  stagecoach restore monday.sqlite --replace\n  stagecoach restore monday.sqlite --data new-disk --log stagecoach.log"
    )]
    Restore(backups::Restore),
    /// Move an embedded store into PostgreSQL
    #[command(
        after_help = "Example:\n  stagecoach move --data stagecoach-data --database postgres://coach@db/stagecoach"
    )]
    Move(backups::Move),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  stagecoach completions bash > ~/.local/share/bash-completion/completions/stagecoach"
    )]
    Completions { shell: clap_complete::Shell },
    /// The steps of models/rebuild, which makes the built-in models for the next build
    #[command(subcommand, hide = true)]
    Rebuild(rebuild::Rebuild),
}

#[derive(Args)]
struct EncoderFolder {
    /// A folder with the sentence encoder's files, in place of the download
    #[arg(long = "encoder", env = "STAGECOACH_ENCODER", value_name = "DIR")]
    path: Option<PathBuf>,
}

pub fn main() -> ExitCode {
    let Cli { command, serve } = Cli::parse();
    let command = command.unwrap_or(Command::Serve(Box::new(serve)));
    reporting::set_audience(if matches!(command, Command::Serve(_)) { &ServerLog } else { &CommandUser });
    let done = match command {
        Command::Serve(settings) => serve::run(*settings),
        Command::Label(label) => label.run(),
        Command::Train(train) => train.run(),
        Command::Evaluate(evaluate) => evaluate.run(),
        Command::Export(export) => export.run(),
        Command::Import(import) => import.run(),
        Command::ConfirmAdult(chats) => chats.run(),
        Command::Erase(chats) => chats.erase(),
        Command::Agreement(agreement) => agreement.run(),
        Command::Analyse(analyse) => analyse.run(),
        Command::Invite(invite) => invite.run(),
        Command::Stories(stories) => stories.run(),
        Command::Payments(payments) => payments.run(),
        Command::Referrals(referrals) => referrals.run(),
        Command::Backup(backup) => backup.run(),
        Command::Restore(restore) => restore.run(),
        Command::Move(moving) => moving.run(),
        Command::Rebuild(step) => step.run(),
        Command::Completions { shell } => print_completions(shell),
    };
    match done {
        Err(error) if !is_closed_pipe(&error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "stagecoach", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

/// As when the output goes to `head`.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
}

fn models(folder: Option<&PathBuf>) -> Result<Labeller> {
    folder.map_or_else(model_file::built_in, |folder| model_file::read_folder(folder))
}

/// Takes the name of any variant. The help lists them, with their doc comments.
fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + EnumMessage + Into<&'static str> + Copy + Send + Sync + 'static,
{
    let name = |variant: T| -> &'static str { variant.into() };
    let listed = T::VARIANTS.iter().map(|&variant| PossibleValue::new(name(variant)).help(variant.get_documentation()));
    PossibleValuesParser::new(listed)
        .map(move |typed| *T::VARIANTS.iter().find(|&&variant| name(variant) == typed).expect("it was listed"))
}

fn layer_name(typed: &str) -> Result<String, std::convert::Infallible> {
    Ok(crate::text::name_key(typed))
}

fn json_object(typed: &str) -> serde_json::Result<serde_json::Map<String, serde_json::Value>> {
    serde_json::from_str(typed)
}

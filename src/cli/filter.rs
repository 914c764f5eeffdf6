//! The options that choose among stored chats.

use clap::Args;
use jiff::civil::Date;

use crate::research::chats::filter::Filter;
use crate::scheme::Stage;

#[derive(Clone, Args)]
#[command(next_help_heading = "Only the chats")]
pub struct FilterArgs {
    /// In whose name, or in what people wrote, a word starts with each of these
    #[arg(long = "search", value_name = "WORDS")]
    q: Option<String>,
    /// Of this study
    #[arg(long, value_name = "ID")]
    study: Option<String>,
    /// In this arm
    #[arg(long, value_name = "NAME")]
    arm: Option<String>,
    /// Whose seeker is now at this stage
    #[arg(long, value_parser = Stage::ALL.map(Stage::label))]
    stage: Option<String>,
    /// In which anyone has used this label
    #[arg(long, value_name = "LAYER:LABEL")]
    label: Option<String>,
    /// With this flag
    #[arg(long)]
    flag: Option<String>,
    /// From this source
    #[arg(long, value_parser = ["coach", "study", "import"])]
    source: Option<String>,
    /// Begun on this day or later, in UTC
    #[arg(long, value_name = "YYYY-MM-DD")]
    from: Option<Date>,
    /// Begun on this day or earlier
    #[arg(long, value_name = "YYYY-MM-DD")]
    to: Option<Date>,
}

impl FilterArgs {
    pub fn parsed(&self) -> Filter {
        let Self { q, study, arm, stage, label, flag, source, from, to } = self.clone();
        Filter { q, study, arm, stage, label, flag, source, from, to }
    }
}

//! The options that say how transcripts are laid out.

use clap::Args;

use crate::formats::{Layout, Unit};

#[derive(Clone, Args)]
#[command(next_help_heading = "The files' layout")]
pub struct LayoutArgs {
    /// The column that holds the words [default: text, or a usual name such as utterance]
    #[arg(long, value_name = "COLUMN")]
    text: Option<String>,
    /// The column that says who spoke, or "" for none
    #[arg(long, value_name = "COLUMN")]
    speaker: Option<String>,
    /// The column that tells conversations apart, or "" for none
    #[arg(long, value_name = "COLUMN")]
    chat: Option<String>,
    /// The column that says who gave a row's labels
    #[arg(long, value_name = "COLUMN")]
    coder: Option<String>,
    /// The column that identifies an utterance within its chat, where each coder has a row for it
    #[arg(long, value_name = "COLUMN")]
    row: Option<String>,
    /// A column that is a layer of labels, whatever it looks like. Repeatable
    #[arg(long = "label-column", value_name = "COLUMN")]
    label_columns: Vec<String>,
    /// A column to keep as notes, and not as labels. Repeatable
    #[arg(long = "note", value_name = "COLUMN")]
    notes: Vec<String>,
    /// A column to ignore. Repeatable
    #[arg(long = "leave-out", value_name = "COLUMN")]
    left_out: Vec<String>,
    /// The workbook's sheet to read
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// What one label covers [default: a row, but a sentence for the model's labels in an analysis]
    #[arg(long, value_parser = super::one_of::<Unit>())]
    pub unit: Option<Unit>,
}

impl LayoutArgs {
    pub fn parsed(&self) -> Layout {
        let Self { text, speaker, chat, coder, row, label_columns, notes, left_out, sheet, unit } = self.clone();
        Layout { text, speaker, chat, coder, row, label_columns, notes, left_out, sheet, unit }
    }
}

//! `lagrange ik`

use anyhow::{Result, bail};
use clap::Args;
use lagrange_loaded::Mechanism;
use lagrange_loaded::internal::{Goal, PointRequest};
use serde_json::json;

use crate::model::{ModelFlags, Numbers, numbers};
use crate::report::values::{self, by_name};
use crate::terminal;

/// Find positions within the limits that bring the link of `--frame` to a pose
#[derive(Args)]
#[command(after_help = "Example:\n  lagrange ik desk_arm.urdf --frame tool --pose 0.2,0.1,0.2")]
pub struct Ik {
    /// The link's origin in the world, and maybe its quaternion
    #[arg(long, allow_hyphen_values = true, value_name = "X,Y,Z[,QX,QY,QZ,QW]", value_parser = numbers)]
    pose: Numbers,
    /// The first guess [default: the neutral pose]
    #[arg(long, allow_hyphen_values = true, value_name = "LIST", value_parser = numbers)]
    q: Option<Numbers>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelFlags,
}

impl Ik {
    pub fn run(self) -> Result<()> {
        let [link] = &self.model.frame[..] else { bail!("name one link, as in `--frame tool`") };
        let goal = Goal::new(&self.pose.0)?;
        let mut options = self.model.options(&[])?;
        options.frames.clear();
        options.kinematics_suffice = true;
        let model = Mechanism::new(self.model.load_any(&options)?)?;
        let request = PointRequest { q: self.q.map(|q| q.0), ..PointRequest::default() };
        let (model, guess, _) = request.resolve(&model)?;
        let (q, warning) = model.reach(link, goal, &guess.state)?;
        terminal::warn(&model, warning);
        values::print(&json!({"q": by_name(&model.coords(), q.as_slice())}), self.json)
    }
}

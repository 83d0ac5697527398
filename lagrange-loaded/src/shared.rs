//! What all values of a model's params share. A function is derived when it is first needed.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use lagrange_core::Error;
use lagrange_core::internal::{Interface, Kind, Loaded, Role, Sources, interface, plan};
use lagrange_runtime::Layout;
use lagrange_runtime::internal::{Branch, Event, Kink, Law, Requirement, Row};

use crate::engine::Engine;
use crate::prepared::Prepared;
use crate::scenery::Scenery;

pub struct Shared {
    pub interface: Arc<Interface>,
    pub sources: Arc<Sources>,
    loaded: Mutex<Loaded>,
    pub engine: Option<Arc<dyn Engine>>,
    /// The places of the functions of each row of the catalogue. A run looks one up for each call, so this is no map.
    places: [Range<usize>; Role::ROWS],
    /// For each place, whether the model has that function.
    exists: Vec<bool>,
    prepared: Vec<OnceLock<Result<Arc<Prepared>, Error>>>,

    /// Of the positions, the velocities, the first-order states and the inputs.
    pub names: [Vec<String>; 4],
    sizes: [usize; 4],
    free: Vec<[usize; 2]>,
    balls: Vec<[usize; 2]>,
    holonomic: Vec<bool>,
    driven: Vec<usize>,
    pub events: Vec<Event>,
    pub branches: Vec<Branch>,
    pub rows: Vec<Row>,
    pub scenery: Option<Scenery>,
    /// For each scenario, by phase.
    pub requirements: Vec<[Vec<Requirement>; 2]>,
}

impl Shared {
    pub fn new(loaded: Loaded, engine: Option<Arc<dyn Engine>>) -> Self {
        let interface = loaded.interface();
        let roles = Role::all(&interface);
        let start = |row: usize| roles.partition_point(|role| role.key().0 < row);
        let places = std::array::from_fn(|row| start(row)..start(row + 1));
        let kinds = [Kind::Position, Kind::Velocity, Kind::State, Kind::Input];
        Self {
            sources: loaded.sources.clone(),
            loaded: Mutex::new(loaded),
            engine,
            prepared: roles.iter().map(|_| OnceLock::new()).collect(),
            places,
            exists: roles.iter().map(|role| role.signature(&interface).exists_in(&interface)).collect(),
            names: kinds.map(|kind| interface.names(kind)),
            sizes: kinds.map(|kind| interface.count(kind)),
            free: interface.bodies(false),
            balls: interface.bodies(true),
            holonomic: interface.constraints.iter().map(|row| row.holonomic).collect(),
            driven: interface.driven_rows(),
            events: interface.events.iter().map(event).collect(),
            branches: interface.branches.iter().map(branch).collect(),
            rows: interface.rows.iter().map(row).collect(),
            scenery: Scenery::of(&interface),
            requirements: interface.scenarios.iter().map(requirements).collect(),
            interface,
        }
    }

    #[inline]
    pub fn layout(&self) -> Layout<'_> {
        Layout::new(self.sizes, &self.free, &self.holonomic)
            .with_balls(&self.balls)
            .with_driven(&self.driven)
            .with_start(self.interface.start.as_deref())
    }

    /// A derivation that passes a limit leaves the equations as they were.
    pub fn loaded(&self) -> MutexGuard<'_, Loaded> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn functions(&self) -> usize {
        self.prepared.len()
    }

    #[inline]
    pub fn place(&self, role: Role) -> Option<usize> {
        self.slot(role).filter(|&place| self.exists[place])
    }

    /// The same, whether or not the model has that function.
    #[inline(always)]
    pub fn slot(&self, role: Role) -> Option<usize> {
        let (row, number) = role.key();
        self.places[row].clone().nth(number)
    }

    /// `place` is that of `role`.
    #[inline]
    pub fn prepared(&self, role: Role, place: usize) -> Result<&Arc<Prepared>, &Error> {
        self.prepared[place].get_or_init(|| self.prepare(role)).as_ref()
    }

    /// Why a function that was called could not be prepared, if one could not.
    pub fn failure(&self) -> Option<&Error> {
        self.prepared.iter().find_map(|prepared| prepared.get()?.as_ref().err())
    }

    fn prepare(&self, role: Role) -> Result<Arc<Prepared>, Error> {
        let program = self.loaded().function(role)?;
        Ok(Arc::new(Prepared::new(program, &self.interface, self.engine.clone())))
    }
}

fn event(&interface::Event { both_ways, is_guarded, is_contact, stops, .. }: &interface::Event) -> Event {
    Event { both_ways, is_guarded, is_contact, stops }
}

fn branch(branch: &interface::Branch) -> Branch {
    let kink = match branch.kink {
        interface::Kink::None => Kink::None,
        interface::Kink::Timed => Kink::Timed,
        interface::Kink::Placed => Kink::Placed,
    };
    Branch { is_floor: branch.is_floor, kink, scenario: branch.scenario }
}

fn row(row: &interface::Row) -> Row {
    let law = match row.law {
        interface::Law::Contact => Law::Contact,
        interface::Law::Slip(contact) => Law::Slip(contact),
        interface::Law::Dry => Law::Dry,
        interface::Law::Strike(event) => Law::Strike(event),
    };
    Row { law, slot: row.slot, first: row.freedoms.start, width: row.freedoms.len(), offset: row.offset }
}

fn requirements(scenario: &interface::Scenario) -> [Vec<Requirement>; 2] {
    let requirement = |row: &plan::Requirement| Requirement {
        text: "",
        number: row.number,
        is_equality: row.is_equality,
        holds_input: row.holds_input,
        is_linear: row.is_linear,
        is_input_bound: row.is_input_bound(),
        columns: row.columns.clone(),
    };
    let of_plan = |plan: &plan::Plan| plan.rows.each_ref().map(|rows| rows.iter().map(requirement).collect());
    scenario.plan.as_ref().map(of_plan).unwrap_or_default()
}

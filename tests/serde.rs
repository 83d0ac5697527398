//! States, params and runs, stored and read back.

use lagrange::Trajectory;
use lagrange::prelude::*;
use serde_json::{from_value, json, to_value};

lagrangian! {
    model Bounce;
    coords z;
    params M = 2, type = 0.5, table[40] = 1;
    kinetic M * z_dot^2 / 2;
    potential table[39] * z;
    event floor when z falls to 0 { impact z, restitution = type; }
    scenario drop { init z = 1; duration 3; }
}

#[test]
fn params_go_by_their_names() {
    let params = BounceParams { M: 3.0, ..Default::default() };
    let stored = to_value(params).unwrap();
    assert_eq!(stored, json!({"M": 3.0, "type": 0.5, "table": vec![1.0; 40]}));
    assert_eq!(from_value::<BounceParams>(stored.clone()).unwrap(), params);

    let mut misspelt = stored;
    misspelt["m"] = json!(1);
    assert!(from_value::<BounceParams>(misspelt).is_err());
}

#[test]
fn a_run_comes_back_whole() {
    let run = Bounce::<f64>::default().scenario_drop().interval(0.5).run().unwrap();
    let stored = to_value(&run).unwrap();
    assert_eq!(stored["samples"][0]["state"], json!({"t": 0.0, "q": [1.0], "qd": [0.0], "z": []}));
    let read: Trajectory<Bounce> = from_value(stored).unwrap();
    assert_eq!(format!("{read:?}"), format!("{run:?}"));
}

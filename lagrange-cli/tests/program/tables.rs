//! A table gives the clean one's result, or a message that names the cause.

use super::{Shell, last_row};

const PLAY: &str = "sim m.lag --inputs u.csv --columns t,u";

fn shell_with(table: &str) -> Shell {
    let shell = Shell::new();
    shell.write("m.lag", "coords x; inputs u; kinetic x_dot^2 / 2; force x = u;");
    shell.write("u.csv", table);
    shell
}

#[test]
fn what_has_one_meaning_is_read() {
    let tables = [
        "t;u\n0,5;1,200\n2;1,500",
        "t,u\n0,1.200\n2,1.500",
        "t [s],u [N·m/(rad s^-1)]\n0,1\n2,1.5",
        "t (sec),u (Nm)\n0,1\n2,1.5",
        "u t [s]\n1 0\n1.5 2\n# 3 4",
        "t,u\n# time, force\n0,1\n2,1.5\n#3,4",
        "t,u,note\n0,1,\"two\nlines\"\n2,1.5,time",
    ];
    for table in tables {
        assert_eq!(last_row(&shell_with(table).out(PLAY)), [2.0, 1.5], "{table}");
    }
}

#[test]
fn what_could_be_misread_is_named() {
    let faults = [
        ("t,u\n0,900\n0.5,\"1,200\"\n2,\"1,500\"", "u.csv:3: `1,200`"),
        ("t\tu\n0\t900\n2\t1,500", "u.csv:3: `1,500`"),
        ("t;u\n0,5;900\n2;1.500", "u.csv:3: `1.500`"),
        ("t,u\n0,1\n#REF!,50\n2,1", "u.csv:3: `t` needs a number, but has `#REF!`"),
        ("t;u\n0;1\n#NV;#NV\n2;1", "`#NV`"),
        ("t [msec],u\n0,1\n2,1", "in msec"),
        ("t [m],u\n0,1\n2,1", "in m"),
        ("t,u [kN]\n0,1\n2,1", "in kN"),
        ("t,u [nm]\n0,1\n2,1", "in nm"),
        ("t,u [10^3 N]\n0,1\n2,1", "in 10^3 N"),
        ("u t [ms]\n1 0\n1 2", "in ms"),
        ("t,u,note\n0,1,\"open\n0.5,7,x\n1,2,x", "u.csv:2: a quote"),
        ("t,u,note\n0,1,\"a\n0.5,7,\"b\n1,2,x", "u.csv:2: a quote"),
        ("t,u,note\n0,1,a\nt,u,note\n2,1,b", "u.csv:3"),
    ];
    for (table, words) in faults {
        shell_with(table).fails(PLAY, words);
    }
    assert!(shell_with("t;u\n0;900\n2;1,500").run(PLAY).err.contains("read as a decimal mark"));
}

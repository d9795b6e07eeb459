//! A shell's variables, kept so that copying them, and comparing a copy with them, costs only what has changed.

use std::array;
use std::rc::Rc;

use foldhash::{HashMap, HashMapExt};

use crate::engine::Word;

const SHELVES: usize = 16;
const USUAL_SHELF: usize = 14;

/// A scalar is an array of one; a name that is declared but not set is an array of none.
#[derive(Clone, Default)]
pub struct Variable {
    pub values: Vec<Word>,
    /// The key of each value of an associative array.
    pub keys: Option<Vec<String>>,
    pub exported: bool,
    pub integer: bool,
}

type Shelf = HashMap<Rc<str>, Rc<Variable>>;

/// The names are spread over shelves, and copies share each shelf until one of them writes to it.
#[derive(Clone)]
pub struct Variables {
    shelves: Rc<[Rc<Shelf>; SHELVES]>,
}

impl Default for Variables {
    fn default() -> Self {
        let empty = Rc::default();
        Self { shelves: Rc::new(array::from_fn(|_| Rc::clone(&empty))) }
    }
}

fn place(name: &str) -> usize {
    (name.len() + usize::from(name.bytes().next().unwrap_or(0))) % SHELVES
}

impl Variables {
    pub fn count(&self) -> usize {
        self.shelves.iter().map(|shelf| shelf.len()).sum()
    }

    pub fn get(&self, name: &str) -> Option<&Rc<Variable>> {
        self.shelves[place(name)].get(name)
    }

    /// In no order.
    pub fn exported(&self) -> impl Iterator<Item = (&Rc<str>, &Rc<Variable>)> {
        self.shelves.iter().flat_map(|shelf| shelf.iter()).filter(|(_, variable)| variable.exported)
    }

    pub fn keep_exported(&mut self) {
        for shelf in Rc::make_mut(&mut self.shelves) {
            if shelf.values().any(|variable| !variable.exported) {
                Rc::make_mut(shelf).retain(|_, variable| variable.exported);
            }
        }
    }

    fn shelf(&mut self, name: &str) -> &mut Shelf {
        Rc::make_mut(&mut Rc::make_mut(&mut self.shelves)[place(name)])
    }

    /// Declares the name if it is new.
    pub fn entry(&mut self, name: &str) -> &mut Variable {
        Rc::make_mut(self.shelf(name).entry(name.into()).or_default())
    }

    /// `None` unsets it.
    pub fn put(&mut self, name: Rc<str>, variable: Option<Rc<Variable>>) {
        let shelf = self.shelf(&name);
        match variable {
            Some(variable) => shelf.insert(name, variable),
            None => shelf.remove(&name),
        };
    }

    /// The names that have been written to, here or in a copy, since the two parted.
    pub fn differences(&self, other: &Self) -> Vec<Rc<str>> {
        let mut names = Vec::new();
        let shelves = self.shelves.iter().zip(other.shelves.iter());
        for (ours, theirs) in shelves.filter(|(ours, theirs)| !Rc::ptr_eq(ours, theirs)) {
            for (name, variable) in ours.iter() {
                if !theirs.get(name).is_some_and(|other| Rc::ptr_eq(variable, other)) {
                    names.push(name.clone());
                }
            }
            names.extend(theirs.keys().filter(|name| !ours.contains_key(*name)).cloned());
        }
        names
    }
}

impl FromIterator<(Rc<str>, Rc<Variable>)> for Variables {
    fn from_iter<I: IntoIterator<Item = (Rc<str>, Rc<Variable>)>>(all: I) -> Self {
        let mut shelves: [Shelf; SHELVES] = array::from_fn(|_| Shelf::with_capacity(USUAL_SHELF));
        for (name, variable) in all {
            shelves[place(&name)].insert(name, variable);
        }
        Self { shelves: Rc::new(shelves.map(Rc::new)) }
    }
}

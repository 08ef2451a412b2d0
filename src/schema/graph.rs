//! Ordering a graph of declarations without recursion.

use super::model::Id;

/// A graph's strongly connected components.
pub(crate) struct Components {
    /// Every node, after all that it reaches outside its own component.
    pub(crate) order: Vec<Id>,
    component: Vec<u32>,
    cyclic: Vec<bool>,
}

impl Components {
    /// Runs Tarjan's algorithm; `edges[n]` holds the successors of node `n`.
    pub(crate) fn of(edges: &[Vec<Id>]) -> Self {
        const NONE: u32 = u32::MAX;
        let count = edges.len();
        let (mut order, mut component) = (Vec::with_capacity(count), vec![NONE; count]);
        let (mut number, mut low, mut visited) = (vec![NONE; count], vec![NONE; count], 0);
        let (mut open, mut path) = (Vec::new(), Vec::new());
        for root in 0..count {
            if number[root] == NONE {
                path.push((root, edges[root].iter()));
            }
            while let Some((node, successors)) = path.last_mut() {
                let node = *node;
                if number[node] == NONE {
                    (number[node], low[node]) = (visited, visited);
                    visited += 1;
                    open.push(node);
                }
                match successors.next().map(|&next| next as usize) {
                    Some(next) if number[next] == NONE => path.push((next, edges[next].iter())),
                    Some(next) if component[next] == NONE => {
                        low[node] = low[node].min(number[next])
                    }
                    Some(_) => {}
                    None => {
                        path.pop();
                        if let Some(&(parent, _)) = path.last() {
                            low[parent] = low[parent].min(low[node]);
                        }
                        while low[node] == number[node]
                            && let Some(member) = open.pop_if(|top| number[*top] >= number[node])
                        {
                            component[member] = number[node];
                            order.push(member as Id);
                        }
                    }
                }
            }
        }
        let cyclic = (0..count)
            .map(|node| edges[node].iter().any(|&next| component[next as usize] == component[node]))
            .collect();
        Self { order, component, cyclic }
    }

    /// Tells whether `node` reaches itself.
    pub(crate) fn is_cyclic(&self, node: Id) -> bool {
        self.cyclic[node as usize]
    }

    /// Tells whether the two are one node or reach each other.
    pub(crate) fn together(&self, a: Id, b: Id) -> bool {
        self.component[a as usize] == self.component[b as usize]
    }
}

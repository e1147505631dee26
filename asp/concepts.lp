% The graph that concepts range over: which nodes are neighbours, and in which states.
%
% Input    joins(Relation, From, To, Guard)  derived by the domain's rules from node/3 and atom/3
%          path(Relation)                    it serves to measure distances
%          node(Sort, Node, Objects)
%          atom(Symbol, Guard, Objects)      each atom that can be true. The guard stands for it; 0 is always true.
% Output   edge(Relation, From, To, Guard)   the edge is there while its guard is true

#defined joins/4.
#defined path/1.
#defined node/3.
#defined atom/3.

% Staying put is no step of a path.
link(Relation, From, To, Guard) :- joins(Relation, From, To, Guard), not path(Relation).
link(Relation, From, To, Guard) :- joins(Relation, From, To, Guard), From != To.

% An edge that is always there needs no other guard.
edge(Relation, From, To, 0) :- link(Relation, From, To, 0).
edge(Relation, From, To, Guard) :- link(Relation, From, To, Guard), not link(Relation, From, To, 0).

#show edge/4.

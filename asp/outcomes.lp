% The branches of each choice point that a determinization keeps, and the outcomes that they combine to.
%
% Input    method(ao) or method(fsa)
%          branch(Choice, Branch, Rank)         Rank orders the branches by probability: 0 is impossible, and
%                                               `varies` means that the probability depends on the state
%          hidden(Choice)                       the choice is a hidden atom: branch 0 is false, and branch 1 true
%          within(Choice, Parent, Branch)       the choice is made only on that branch of another
%          combine                              ask for outcomes: one answer set for each
% Output   keep(Choice, Branch), or with `combine`, take(Choice, Branch)
%
% Without `combine`, independent choices stay factored, and there is one answer set.

#defined branch/3.
#defined hidden/1.
#defined within/3.
#defined combine/0.

possible(Choice, Branch) :- branch(Choice, Branch, Rank), Rank != 0.
varies(Choice) :- branch(Choice, _, varies).

% All outcomes: whatever can happen.
keep(Choice, Branch) :- method(ao), possible(Choice, Branch).
keep(Choice, 0..1) :- method(ao), hidden(Choice).

% Free space: nothing hidden is in the way, and the likeliest branch happens. The first of equals wins.
% Where the probabilities vary, each branch is kept for the states in which it is the likeliest.
best(Choice, Best) :- branch(Choice, _, _), not varies(Choice),
                      (_, Negated) = #max { (Rank, -Branch) : branch(Choice, Branch, Rank) }, Best = -Negated.
keep(Choice, Branch) :- method(fsa), best(Choice, Branch).
keep(Choice, Branch) :- method(fsa), possible(Choice, Branch), varies(Choice).
keep(Choice, 0) :- method(fsa), hidden(Choice).

made(Choice) :- keep(Choice, _), not within(Choice, _, _).
made(Choice) :- within(Choice, Parent, Branch), take(Parent, Branch).
{ take(Choice, Branch) : keep(Choice, Branch) } = 1 :- made(Choice), combine.

#show.
#show keep(Choice, Branch) : keep(Choice, Branch), not combine.
#show take/2.

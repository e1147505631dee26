% The ground atoms and actions that can be reached if nothing is ever deleted.
%
% Input    initial(Atom)       true in some initial state
%          enables(Action)     derived by the domain's rules, from reached/1, where the precondition can hold
%          adds(Atom)          derived by the domain's rules, from reached/1 and action/1, where it can become true
% Output   reached(Atom), action(Action)
%
% The domain's rules also read object(Type, Object) and fact(Atom), a static atom that is off its default. They take
% negative conditions on the state, universal conditions and numeric tests as possibly true.

#defined initial/1.
#defined enables/1.
#defined adds/1.
#defined object/2.
#defined fact/1.

reached(Atom) :- initial(Atom).
reached(Atom) :- adds(Atom).

action(Action) :- enables(Action).

#show reached/1.
#show action/1.

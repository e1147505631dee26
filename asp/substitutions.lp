% One answer set for each way to bind the free variables that agrees with the contexts.
%
% Input    free(Type), object(Type, Object)     there is one free variable per type
%          context(Context)
%          anchor(Context, Atom)                an atom that can give the context its objects
%          mentions(Atom, Type, Object)
%          avoids(Context, Atom)                the anchor counts while it is false, as an unachieved goal does
%          holds(Atom)                          the state
%          open                                 leave the state open: answer for every state at once
% Output   bind(Type, Object)
%          via(Context, Atom)                   the guard: this anchor counts. Without one, none of the context's does.

#defined free/1.
#defined object/2.
#defined context/1.
#defined anchor/2.
#defined mentions/3.
#defined avoids/2.
#defined holds/1.
#defined open/0.

counts(Context, Atom) :- anchor(Context, Atom), holds(Atom), not avoids(Context, Atom).
counts(Context, Atom) :- anchor(Context, Atom), not holds(Atom), avoids(Context, Atom).
counts(Context, Atom) :- anchor(Context, Atom), open.

% A context speaks through one of its anchors. If none counts, it rules nothing out.
{ via(Context, Atom) : counts(Context, Atom) } 1 :- context(Context).
:- counts(Context, _), not via(Context, _), not open.

% A variable takes an object that each chosen anchor mentions, or any object if they mention none of its type.
{ bind(Type, Object) : object(Type, Object) } = 1 :- free(Type), object(Type, _).
:- via(_, Atom), mentions(Atom, Type, _), free(Type), not bind(Type, Object) : mentions(Atom, Type, Object).

#show bind/2.
#show via/2.

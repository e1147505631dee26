; The navigation maze, a slippery grid whose walls the agent may not know.
;
; A move goes ahead with probability 0.8 and slips to either side with 0.1. If a wall is in the way, the agent
; stays where it is. Walls occur in no precondition, so the applicable actions give none of them away.

(define (domain maze)
  (:requirements :typing :negative-preconditions :conditional-effects :probabilistic-effects :rewards)
  (:types cell direction)
  (:constants north east south west - direction)

  (:predicates
    (at ?cell - cell)
    ; Stated from both sides.
    (wall ?from - cell ?to - cell)
    ; The cells around one who faces this way. Where the grid ends, the neighbour is ?from itself: a move
    ; there deletes and adds the same atom, which leaves it true.
    (neighbours ?from - cell ?facing - direction ?ahead - cell ?left - cell ?right - cell))

  (:action move
    :parameters (?from - cell ?facing - direction ?ahead - cell ?left - cell ?right - cell)
    :precondition (and (at ?from) (neighbours ?from ?facing ?ahead ?left ?right))
    :effect (and
      (decrease (reward) 1)
      (probabilistic
        0.8 (when (not (wall ?from ?ahead)) (and (not (at ?from)) (at ?ahead)))
        0.1 (when (not (wall ?from ?left)) (and (not (at ?from)) (at ?left)))
        0.1 (when (not (wall ?from ?right)) (and (not (at ?from)) (at ?right)))))))
